"""What is simulated: free-space links, the IQ ether and the virtual radio."""
