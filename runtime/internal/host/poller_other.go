//go:build !linux

package host

func newNativePoller() (poller, error) { return newPortablePoller(), nil }
