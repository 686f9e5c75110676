package watch

import (
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/apps/internal/progress"
	"github.com/tandem-platform/tandem/runtime/admin"
)

var nothing = span{"-", faint}

// scaled writes at most three digits, in units that are each a thousand of the last.
func scaled(value float64, units ...string) string {
	for len(units) > 1 && value >= 999.5 {
		value, units = value/1000, units[1:]
	}
	if value < 9.95 && value != float64(int(value)) {
		return fmt.Sprintf("%.1f%s", value, units[0])
	}
	return fmt.Sprintf("%.0f%s", value, units[0])
}

func amount(n float64) span   { return text(scaled(n, "", "k", "M", "G", "T")) }
func size(bytes float64) span { return text(scaled(bytes, " B", " kB", " MB", " GB", " TB")) }

func duration(d time.Duration) string {
	if d >= time.Minute {
		return d.Round(time.Second).String()
	}
	return scaled(float64(d)/float64(time.Microsecond), "µs", "ms", "s")
}

func micros(n int64) string { return duration(time.Duration(n) * time.Microsecond) }

// exact writes a number in full, with commas.
func exact(n uint64) span { return text(progress.Grouped(n)) }

func (s span) warnIf(bad bool) span {
	if bad {
		s.style = yellow
	}
	return s
}

func lag(l admin.Lag) span {
	if l.Records == 0 {
		return text("0")
	}
	return text(amount(float64(l.Records)).text + " / " + micros(l.Micros)).warnIf(l.Micros >= time.Second.Microseconds())
}

func replicationLag(s admin.Status) span {
	if s.Role != admin.Primary || !s.Paired && s.ReplicationLag.Records == 0 {
		return nothing
	}
	return lag(s.ReplicationLag)
}

var down = span{"down", red}

func role(s admin.Status) span {
	switch {
	case s.Role == admin.Primary && !s.Paired:
		return span{"primary, alone", yellow}
	case s.Role == admin.Primary:
		return span{string(s.Role), green}
	case s.Role == admin.Backup, s.Role == admin.Standby:
		return span{string(s.Role), cyan}
	}
	return span{string(s.Role), yellow}
}
