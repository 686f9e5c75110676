package poison

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/vfs"
)

const (
	deathsVersion = 1
	maxStackBytes = 8 << 10
)

type storedDeaths struct {
	Version int     `json:"version"`
	Deaths  []Death `json:"deaths"`
}

// Remains is what a node's last process has left behind.
type Remains struct {
	Note  *Note
	Trace string // what the Go runtime or the watchdog wrote as it ended, or ""
}

// Recover returns the deaths that the file at path records, oldest first. If the last process died in a
// handler, it stores that death too, and reports true. The Note is left as it is.
func (r Remains) Recover(files vfs.FS, path string, now time.Time, log *slog.Logger) (deaths []Death, died bool, err error) {
	deaths, err = readDeaths(files, path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		log.Warn("earlier deaths in handlers are forgotten", "file", path, "error", err)
	}
	died = r.Note.Kind != None && !slices.ContainsFunc(deaths, func(d Death) bool { return d.Run == r.Note.Run })
	if died {
		deaths = append(deaths[max(0, len(deaths)-MaxDeaths+1):], r.death(now))
		text, err := json.Marshal(storedDeaths{deathsVersion, deaths})
		if err == nil {
			err = vfs.WriteFile(files, path, text)
		}
		if err != nil {
			return nil, false, err
		}
	}
	return deaths, died, nil
}

func readDeaths(files vfs.FS, path string) ([]Death, error) {
	text, err := vfs.ReadFile(files, path)
	if err != nil {
		return nil, err
	}
	var stored storedDeaths
	if err := json.Unmarshal(text, &stored); err != nil {
		return nil, err
	}
	if stored.Version != deathsVersion || len(stored.Deaths) > MaxDeaths {
		return nil, fmt.Errorf("it has format version %d and %d entries; this program reads version %d, with up to %d",
			stored.Version, len(stored.Deaths), deathsVersion, MaxDeaths)
	}
	return stored.Deaths, nil
}

func (r Remains) death(now time.Time) Death {
	d := Death{Work: r.Note.Work, Run: r.Note.Run, Evidence: r.Note.Evidence, Unix: now.Unix()}
	// A trace is paragraphs: the cause, and then each goroutine, starting with the one that failed.
	overflowed := false
	for paragraph := range strings.SplitSeq(r.Trace, "\n\n") {
		if !strings.HasPrefix(paragraph, "goroutine ") {
			overflowed = overflowed || strings.Contains(paragraph, "runtime.newstack(")
			continue
		}
		if strings.Contains(paragraph, "engine.(*Engine).transact(") {
			d.Stack = strings.ToValidUTF8(paragraph[:min(len(paragraph), maxStackBytes)], "")
		}
		break
	}
	if overflowed && d.Stack != "" && d.Evidence == Suspected {
		d.Evidence = Overflowed
	}
	return d
}
