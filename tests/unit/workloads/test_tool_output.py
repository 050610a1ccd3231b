"""What 7-Zip, Stockfish, db_bench and cryptsetup print gives the right values or the right failure."""

import pytest
from support.jobs import read, role_job
from support.samples import captured, needs_samples

from bootmatrix.targets.interface import WorkloadError


@needs_samples
@pytest.mark.parametrize(
    ("file", "rating", "compression", "decompression"),
    [
        ("7z-9.20.txt", 741, 573, 908),
        ("7z-16.02-zen5.txt", 6361, 7073, 5649),
        ("7z-16.02-non-english-locale.txt", 923, 676, 1170),
    ],
)
def test_7zip_is_read_in_its_old_layouts(file, rating, compression, decompression):
    expected = {"rating": [rating], "compression": [compression], "decompression": [decompression]}
    assert read(role_job("compress"), captured(file)) == expected


def test_7zip_is_read_with_a_column_of_speeds():
    output = (
        "Avr:      2777    99   2492   2474  |      34768   100   2813   2812\nTot:   100   2652   2643\n"
    )
    assert read(role_job("compress"), output) == {
        "rating": [2643],
        "compression": [2474],
        "decompression": [2812],
    }


@needs_samples
def test_stockfish_gives_its_rate():
    assert read(role_job("stockfish"), captured("stockfish-bench-tail.txt")) == {"nodes": [5688180]}


@needs_samples
def test_db_bench_is_read_from_a_build_with_assertions_as_debians_is():
    job = role_job("rocksdb", benchmarks=["fillrandom"])
    assert read(job, captured("db_bench-3.8-assertions.txt")) == {"fillrandom": [314982]}


@needs_samples
def test_db_bench_counts_all_threads_and_must_find_every_key():
    job, output = (
        role_job("rocksdb", benchmarks=["readwhilewriting"]),
        captured("db_bench-readwhilewriting.txt"),
    )
    with pytest.raises(WorkloadError, match=r"1520593 of 1758999 found.*every read must find one"):
        read(job, output)
    assert read(job, output.replace("1520593", "1758999")) == {"readwhilewriting": [31248]}


@pytest.mark.parametrize("ending", ["", " (10 of 100 found)", " (0 of 100 found)"])
def test_reads_that_are_not_shown_to_have_hit_are_refused(ending):
    with pytest.raises(WorkloadError, match="every read must find one"):
        read(
            role_job("rocksdb", benchmarks=["readrandom"]),
            f"readrandom : 4.0 micros/op 250000 ops/sec;{ending}\n",
        )


@needs_samples
def test_a_cipher_is_told_from_its_other_modes_and_key_sizes():
    job = role_job("cryptsetup", algorithms=["aes-xts-256", "pbkdf2-sha512", "pbkdf2-whirlpool"])
    assert read(job, captured("cryptsetup-na-rows.txt")) == {
        "aes_xts_256_encrypt": [32.7],
        "aes_xts_256_decrypt": [32.7],
        "pbkdf2_sha512": [186181],
        "pbkdf2_whirlpool": [47627],
    }


@needs_samples
@pytest.mark.parametrize("algorithm", ["serpent-xts-256", "aes-xts-512"])
def test_a_cipher_that_was_not_measured_gives_no_number(algorithm):
    with pytest.raises(WorkloadError, match=f"cannot read '{algorithm.replace('-', '_')}_encrypt'"):
        read(role_job("cryptsetup", algorithms=[algorithm]), captured("cryptsetup-na-rows.txt"))


def test_encryption_comes_before_decryption():
    output = "    aes-xts        512b      1800.5 MiB/s      1900.5 MiB/s\n"
    assert read(role_job("cryptsetup", algorithms=["aes-xts-512"]), output) == {
        "aes_xts_512_encrypt": [1800.5],
        "aes_xts_512_decrypt": [1900.5],
    }


@needs_samples
def test_sockperf_gives_its_latency_once_the_rest_of_the_output_follows():
    rest = "sockperf: ---> percentile 99.000 =   31.500\nsockperf: Summary: Message Rate is 9000 [msg/sec]\n"
    found = read(role_job("sockperf"), captured("sockperf-3.7-ping-pong.txt") + rest)
    assert found["latency"] == [23.244]
