#pragma once

namespace connector {

// Fills each of the descriptors 0, 1 and 2 that is closed, or else a file or a socket would get its number, and with it
// the log or the messages. Call it before anything is opened. Throws std::system_error.
void reserve_standard_streams();

// Throws Fault if a command's result has not reached standard output.
void flush_standard_output();

}  // namespace connector
