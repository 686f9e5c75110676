package commands

import (
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/internal/parts"
)

// placeFile is the flags that give a route or a zone the shape in a file.
type placeFile struct {
	path    string
	columns parts.Choices
}

func placeFileFlags(flags *pflag.FlagSet, usage string) *placeFile {
	file := new(placeFile)
	flags.StringVar(&file.path, "file", "", usage)
	flags.Func("column", parts.Usage, file.columns.Set)
	return file
}

// onlyPlaceIn reads a file that must have one route, or one zone.
func onlyPlaceIn[Rule, Place any](o output, file *placeFile, noun string, read func(files.Source, Rule) ([]Place, files.Report, error), defaults Rule) (none Place, _ error) {
	source, err := files.Open(file.path)
	if err != nil {
		return none, err
	}
	source.Choices = file.columns
	places, report, err := read(source, defaults)
	if err != nil {
		return none, err
	} else if len(places) != 1 {
		return none, fmt.Errorf("%s has %d %ss; \"geofence %[3]s import\" adds them all", file.path, len(places), noun)
	}
	for _, sentence := range report.Sentences(file.path) {
		o.remark("%s", sentence)
	}
	if slices.ContainsFunc(report.Understood.Columns, isSetting) {
		o.remark("Only the shape is taken from %s; \"geofence %s import\" takes its settings too.", file.path, noun)
	}
	return places[0], nil
}

func isSetting(c parts.Column) bool {
	return slices.Contains([]string{"corridor", "confirm", "dwell", "speed_limit", "hours", "groups"}, c.Part)
}
