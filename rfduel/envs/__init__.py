"""Gymnasium and PettingZoo environments over the games' own slot loops. Importing this registers them."""

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "the environments need the gym extra; in the clone: pip install -e '.[gym]'"
    ) from error

for _game in ("hopping", "secrecy"):
    gymnasium.register(
        f"rfduel/{_game.title()}-v0",
        entry_point=f"{__name__}.single:DuelEnv",
        vector_entry_point=f"{__name__}.vector:DuelVectorEnv",
        kwargs={"scenario": _game, "game": _game},
        # The environment checks both itself, and each wrapper costs a tenth of a step.
        order_enforce=False,
        disable_env_checker=True,
    )
