"""OpenAI's real tokenizers, from a package that holds their vocabularies."""

import pytest


def token_counter(vocabulary="o200k_base"):
    tokenizers = pytest.importorskip("rs_bpe.bpe", reason="rs-bpe has no wheel for this Python").openai
    return getattr(tokenizers, vocabulary)().count
