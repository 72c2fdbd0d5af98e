"""What a host allows a guest, and how long each end waits for the other."""

MAX_GUEST_MESSAGE_BYTES = 2**18
MAX_HOST_MESSAGE_BYTES = 2**28
MAX_MESH_BYTES = 2**31
CHUNK_BYTES = 2**16
MAX_PEOPLE = 64
MAX_GUEST_HANDS = 32
MAX_NAME_LENGTH = 32

# A guest's allowance refills at this rate a second, and holds two seconds' worth. The costs follow.
ALLOWANCE_RATE = 10_000
MESSAGE_COST = 2  # and 1 for each `BYTES_PER_COST`, sent or fetched
BYTES_PER_COST = 4096
MOVE_COST = 1
COMMAND_COST = 50
ENTRY_COST = 2000

STALL_SECONDS = 0.75  # of silence, after which a station's hands let go
ABSENT_SECONDS = 3.0  # after which the others stop seeing it
FORGET_SECONDS = 60.0  # after which it must enter again
