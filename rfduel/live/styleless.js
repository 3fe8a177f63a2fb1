// Plotly would add style sheets to the head, which the page's policy forbids. page.css has all that it needs.
document.head.appendChild = (sheet) => sheet;
