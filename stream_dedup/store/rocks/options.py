"""How RocksDB is set up."""

from pathlib import Path

import rocksdict as rocks

from stream_dedup.store.budget import Budget

_KEPT_BACK = 10  # RocksDB takes this many from max_open_files, and caches the rest


def options_for(budget: Budget) -> rocks.Options:
    blocks = rocks.BlockBasedOptions()
    # The system caches the files. A block cache on top of that nearly doubles the cost of a read.
    blocks.disable_cache()
    blocks.set_block_size(1024)  # below a page, so that reading one reads no other
    blocks.set_index_block_restart_interval(8)  # the index is in RAM, at about 8 bytes a page

    options = rocks.Options.load_latest(str(Path(__file__).parent))[0]  # in raw mode
    options.create_if_missing(False)
    options.create_missing_column_families(True)
    options.set_block_based_table_factory(blocks)
    options.set_compression_type(rocks.DBCompressionType.none())  # hashes do not compress
    options.set_write_buffer_manager(budget.write_buffers)
    options.set_write_buffer_size(budget.write_buffer_bytes)
    options.set_max_write_buffer_number(3)
    options.set_arena_block_size(2**15)
    # The log keeps this buffer for good, at the size of its largest write.
    options.set_writable_file_max_buffer_size(min(budget.write_buffer_bytes // 4, 2**20))
    options.set_max_open_files(budget.table_files + _KEPT_BACK)
    options.set_table_cache_num_shard_bits(0)  # each of the usual 64 shards would hold a file
    options.set_max_file_opening_threads(1)
    # Sealing compacts the journal itself, and without automatic compaction writes never stall.
    options.set_disable_auto_compactions(True)
    options.set_keep_log_file_num(1)
    options.set_max_manifest_file_size(30_000)
    options.set_manifest_preallocation_size(0)
    options.set_stats_dump_period_sec(0)
    return options


def member_options_for(budget: Budget) -> rocks.Options:
    """Each message asks for a row, which is mostly absent. Filters and indexes come in pages."""
    blocks = rocks.BlockBasedOptions()
    blocks.set_block_cache(budget.member_cache)
    blocks.set_cache_index_and_filter_blocks(True)
    blocks.set_bloom_filter(10, False)
    blocks.set_index_type(rocks.BlockBasedIndexType.two_level_index_search())
    blocks.set_partition_filters(True)
    blocks.set_block_size(2048)

    options = options_for(budget)
    options.set_block_based_table_factory(blocks)
    options.set_disable_auto_compactions(False)
    options.set_level_compaction_dynamic_level_bytes(True)
    options.set_max_bytes_for_level_base(8 * budget.write_buffer_bytes)
    return options
