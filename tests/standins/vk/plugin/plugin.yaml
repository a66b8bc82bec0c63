name: vk-stand-in
kind: platform
version: "1"
description: Stands in for hermes-vk-platform in tests.
