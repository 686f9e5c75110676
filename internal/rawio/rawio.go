// Package rawio reads and writes sockets without telling Go's scheduler.
//
// An ordinary system call in a process that has been idle wakes the runtime's
// monitor thread, to watch for the call blocking. These calls cannot block, and
// for small messages that wake-up costs more than the call.
package rawio
