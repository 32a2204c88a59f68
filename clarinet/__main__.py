"""`python -m clarinet` lists the devices, marks the chosen one, and says why any other was passed over."""

import argparse
import runpy
import sys
from pathlib import Path

from clarinet import config, settings
from clarinet.backend.cl import discovery, selection
from clarinet.version import __version__


def describe_devices() -> None:
    backend, chosen = config.backend(), config.device()
    print(f"Clarinet {__version__}, on the {backend} backend")
    found, problems = discovery.devices()
    for device in found:
        outcome = selection.try_device(device)
        in_use = backend == "opencl" and device.name == chosen
        if isinstance(outcome, str):
            note = f"passed over: {outcome}"
        elif in_use:
            note = "in use" + (", with tensor cores" if outcome.hardware.tensor_cores else "")
        elif backend != "opencl":
            note = f"works; the backend is set to {backend}"
        elif not device.matches(settings.get("device")):
            note = f"works; the device is set to {settings.get('device')}"
        else:
            note = f"works; ranked after {chosen}"
        print(f"{'*' if in_use else ' '} {device.name}  {device.description}: {note}")
    for problem in problems:
        print(f"  passed over: {problem}")
    print(f"Settings: {settings.config_file()}\nCache: {settings.cache_folder()}")


def run(script: str, arguments: list[str]) -> None:
    """Runs a script as `python` would, except that `keras` and its modules are Clarinet's."""
    for name, module in list(sys.modules.items()):
        package, dot, rest = name.partition(".")
        if package == "clarinet":
            sys.modules[f"keras{dot}{rest}"] = module
    sys.argv = [script, *arguments]
    sys.path.insert(0, str(Path(script).resolve().parent))
    runpy.run_path(script, run_name="__main__")


def main() -> None:
    parser = argparse.ArgumentParser("python -m clarinet", description=__doc__)
    runner = parser.add_subparsers(dest="command").add_parser("run", help="run a script that imports keras")
    runner.add_argument("script")
    runner.add_argument("arguments", nargs=argparse.REMAINDER, help="passed on to the script")
    options = parser.parse_args()
    if options.command == "run":
        if not Path(options.script).is_file():
            runner.error(f"there is no file {options.script}")
        run(options.script, options.arguments)
        return
    try:
        describe_devices()
    except (ValueError, RuntimeError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
