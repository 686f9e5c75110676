//go:build !linux

package vfs

// EvictRange does nothing on this system.
func EvictRange(File, int64, int64) {}

// StartWriteback does nothing on this system.
func StartWriteback(File) {}
