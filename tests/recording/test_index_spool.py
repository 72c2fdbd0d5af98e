import gc
import io
import tempfile

from mcap.reader import make_reader
from mcap.records import ChunkIndex
from mcap.writer import Writer

from vrworkbench.recording.index_spool import IndexSpool


def written(spool):
    """The file, and how many index entries were in memory before its end."""
    output = io.BytesIO()
    writer = Writer(output)
    if spool:
        IndexSpool(writer, spool)
    writer.start()
    channel = writer.register_channel("steps", "msgpack", 0)
    for step in range(300):
        writer.add_message(channel, step, bytes([step % 100]), step)
        writer.flush()
    entries = sum(type(each) is ChunkIndex for each in gc.get_objects())
    writer.finish()
    return output.getvalue(), entries


def test_the_file_is_the_same_with_no_index_in_memory():
    with tempfile.TemporaryFile() as spool:
        content, entries = written(spool)
    plain, plain_entries = written(None)
    assert content == plain
    assert plain_entries - entries == 300
    found = make_reader(io.BytesIO(content)).iter_messages(starting_at=250, ending_before=252)
    assert [message.data for *_, message in found] == [bytes([50]), bytes([51])]
