"""Randomness for circuits and releases, which whoever could guess it could undo."""

import secrets

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher
from cryptography.hazmat.primitives.ciphers.algorithms import ChaCha20

from trustwalk.kernels.chains import Array

_ZEROS = memoryview(bytes(1 << 18))


def secret_words(count: int) -> Array:
    """Return 64-bit words of ChaCha20, under a fresh 256-bit key that is used once and never kept."""
    words, cipher = np.empty(count, np.uint64), Cipher(ChaCha20(secrets.token_bytes(32), bytes(16)), None).encryptor()
    for first in range(0, count, len(_ZEROS) // 8):
        stream = words[first : first + len(_ZEROS) // 8].view(np.uint8).data
        cipher.update_into(_ZEROS[: len(stream)], stream)
    return words
