//go:build !unix

package faults

import "os"

// There are no such signals here, and sending nil is an error.
var pauseSignal, resumeSignal os.Signal
