//go:build !linux

package monitor

import (
	"github.com/tandem-platform/tandem/internal/promtext"
)

// writeUsage leaves the process's use of other systems to their own exporters.
func writeUsage(*promtext.Page) {}
