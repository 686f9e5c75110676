//go:build !linux

package load

import "time"

func newSleeper() (sleep func(time.Duration), done func()) { return time.Sleep, func() {} }
