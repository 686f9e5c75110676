//go:build !linux

package prefetch

func collapse(uintptr) {}
