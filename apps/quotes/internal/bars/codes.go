package bars

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/internal/parts"
)

// code is a cell of a file's first bar that is written as a symbol is, in a column that plays no part.
type code struct {
	place      int
	name, text string
}

// securityID matches the headings of codes that each belong to one security, though a security may be given a new one.
var securityID = regexp.MustCompile(`(?i:\b|_)(?i:ric|isin|cusip|sedol|figi|wkn|permno)(?:\b|_|[A-Z][a-z])`)

// watchCodes is for rows that name no symbol. If a code changes, they may be of several.
func (r *Reader) watchCodes(from parts.Row) error {
	if r.codes == nil {
		r.codes = r.codesIn(from)
	}
	for _, c := range r.codes {
		if c.place >= len(from.Cells) || from.Names[min(c.place, len(from.Names)-1)] != c.name {
			continue
		}
		text := strings.TrimSpace(from.Cells[c.place])
		if text == c.text || text == "" {
			continue
		}
		change := fmt.Sprintf("%.60q changes from %.40q to %.40q", c.name, c.text, text)
		remedy := fmt.Sprintf("give %s if those are symbols, or %s if all rows are of one", r.matcher.Flag(symbolPart, c.name), r.matcher.Flag(symbolPart, ""))
		if securityID.MatchString(c.name) {
			return fmt.Errorf("%s; %s", change, remedy)
		}
		r.notes.Add("all rows are taken to be of one symbol, but "+change+"; "+remedy, "")
		r.codes = slices.DeleteFunc(slices.Clone(r.codes), func(other code) bool { return other == c })
	}
	return nil
}

// codesIn returns nil for a row that is no bar, such as a remark.
func (r *Reader) codesIn(from parts.Row) []code {
	if !strings.ContainsAny(from.Peek(closePart), digits) {
		return nil
	}
	codes := []code{}
	for place, cell := range from.Cells[:min(len(from.Cells), len(from.Names))] {
		c := code{place, from.Names[place], strings.TrimSpace(cell)}
		isCode := ticker.MatchString(c.text) && strings.Trim(c.text, digits) != "" || c.text != "" && securityID.MatchString(c.name)
		if isCode && !from.Plays(place) && !r.matcher.IsChosen(symbolPart) {
			codes = append(codes, c)
		}
	}
	return codes
}
