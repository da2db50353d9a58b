"""Where `dev3d`, and `python -m dev3d_desktop`, start."""

import gc


def main() -> None:
    # Importing leaves no garbage, and searching it for some takes a tenth of the start-up time.
    gc.disable()
    from dev3d_desktop.cli.main import main as run_command

    gc.freeze()
    gc.enable()
    run_command()


if __name__ == "__main__":
    main()
