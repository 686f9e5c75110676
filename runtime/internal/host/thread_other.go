//go:build !linux

package host

func shortenSlices() {}
