"""The build's hook that leaves out search by meaning on a machine where it cannot be installed.

fastembed needs ONNX Runtime, which comes only as wheels, and pip installs nothing if none fits. An
environment marker cannot tell musl from glibc, or one macOS from another, so the choice is made here.
"""

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.tags import platform_tags

# For each platform of ONNX Runtime's wheels, the first Python that has none.
FIRST_PYTHON_WITHOUT = {
    "manylinux_2_27_x86_64": "3.15",
    "manylinux_2_27_aarch64": "3.15",
    "macosx_14_0_arm64": "3.15",
    "macosx_13_0_universal2": "3.14",
    "macosx_11_0_universal2": "3.13",
}


def choose(config, platforms):
    """Return the dependencies of a machine that takes wheels of these platforms."""
    limit = max((FIRST_PYTHON_WITHOUT.get(platform, "") for platform in platforms), default="")
    optional = [f"{name}; python_version < '{limit}'" for name in config["where-onnxruntime-runs"] if limit]
    return config["dependencies"] + optional


class ChooseDependencies(MetadataHookInterface):
    def update(self, metadata):
        metadata["dependencies"] = choose(self.config, platform_tags())
