package files

import "github.com/tandem-platform/tandem/apps/internal/parts"

// Report is what a user should know of how a file was read.
type Report struct {
	Understood parts.Understood
	Notes      []string
}

// Sentences returns a line for what was understood, if the file has names, and then the notes.
func (r Report) Sentences(file string) []string {
	if understood := r.Understood.String(); understood != "" {
		return append([]string{file + ": " + understood}, r.Notes...)
	}
	return r.Notes
}
