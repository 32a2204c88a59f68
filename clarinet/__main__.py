"""`python -m clarinet` lists the devices, marks the chosen one, and says why any other was passed over."""

import argparse
import sys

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


def main() -> None:
    argparse.ArgumentParser("python -m clarinet", description=__doc__).parse_args()
    try:
        describe_devices()
    except (ValueError, RuntimeError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
