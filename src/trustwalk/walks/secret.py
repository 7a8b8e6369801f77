"""Randomness for circuits and releases, which whoever could guess it could undo."""

import secrets

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher
from cryptography.hazmat.primitives.ciphers.algorithms import ChaCha20

from trustwalk.kernels.chains import Array


def secret_words(count: int) -> Array:
    """Return 64-bit words of ChaCha20, under a fresh 256-bit key that is used once and never kept."""
    words = np.zeros(count, np.uint64)
    stream = words.view(np.uint8).data
    Cipher(ChaCha20(secrets.token_bytes(32), bytes(16)), None).encryptor().update_into(stream, stream)
    return words


def secret_order(count: int) -> Array:
    """Return a permutation that nobody can guess."""
    return np.argsort(secret_words(count))
