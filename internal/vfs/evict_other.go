//go:build !linux

package vfs

// Evict does nothing on this system.
func Evict(File, int64) {}

// EvictRange does nothing on this system.
func EvictRange(File, int64, int64) {}

// StartWriteback does nothing on this system.
func StartWriteback(File) {}
