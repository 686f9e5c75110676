//go:build !linux

package monitor

import "github.com/tandem-platform/tandem/runtime/internal/exposition"

// writeUsage leaves the process's use of other systems to their own exporters.
func writeUsage(*exposition.Page) {}
