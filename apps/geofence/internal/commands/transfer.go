package commands

import (
	"archive/zip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/internal/parts"
)

const idsShown = 10

// importCommand completes a command that has its help. The flags, if there are any, fill in the defaults.
func (k kind[T]) importCommand(command *cobra.Command, flags func(*pflag.FlagSet, *T)) *cobra.Command {
	var defaults *T
	if command.Use, command.Args = "import FILE...", needs; flags != nil {
		defaults = new(T)
		flags(command.Flags(), defaults)
	}
	preview := command.Flags().Bool("preview", false, "say how the file is understood, and import nothing")
	columns := command.Flags().StringArray("column", nil, parts.Usage)
	return k.connect(command, func(ctx context.Context, s session, paths []string) error {
		query, err := queryOf(defaults)
		if err != nil {
			return err
		}
		query["column"] = *columns
		verb := "Imported"
		if *preview {
			verb = "Would import"
			query.Set("preview", "true")
		}
		return each(paths, func(path string) error {
			name, file, err := openUpload(path, command.InOrStdin())
			if err != nil {
				return err
			}
			defer file.Close()
			query.Set("name", name)
			result, err := k.collection(s.Client).Import(ctx, query, file)
			if err != nil {
				return err
			}
			return showImport(s.output, verb, k.noun, result)
		})
	})
}

// queryOf gives an import's parameters, which are named as a thing's fields are.
func queryOf[T any](defaults *T) (url.Values, error) {
	var fields map[string]json.RawMessage
	encoded, err := json.Marshal(defaults)
	if err == nil {
		err = json.Unmarshal(encoded, &fields)
	}
	query := url.Values{}
	for name, value := range fields {
		query.Set(name, strings.Trim(string(value), `"`))
	}
	return query, err
}

func showImport(o output, verb, noun string, result *api.Import) error {
	ids := strings.Join(result.Imported[:min(len(result.Imported), idsShown)], ", ")
	if more := len(result.Imported) - idsShown; more > 0 {
		ids += fmt.Sprintf(" and %d more", more)
	}
	rows := [][]string{line("%s %s: %s.", verb, files.Count(len(result.Imported), noun), ids)}
	if understood := result.Understood.String(); understood != "" {
		rows = append(rows, line("Understood: %s", understood))
	}
	for _, note := range result.Notes {
		rows = append(rows, line("Note: %s", note))
	}
	return show(o, result, rows...)
}

// openUpload opens a file, or stdin for "-", or a GTFS folder as a zip.
func openUpload(path string, stdin io.Reader) (name string, _ io.ReadCloser, err error) {
	if path == "-" {
		return "stdin", io.NopCloser(stdin), nil
	}
	name = filepath.Base(path)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", nil, err
	case info.IsDir():
		zipped, err := zipFeed(path)
		return name, zipped, err
	case info.Size() > api.MaxFileBytes:
		return "", nil, fmt.Errorf("%s is over the limit of %d MiB", path, api.MaxFileBytes>>20)
	}
	file, err := os.Open(path)
	return name, file, err
}

// zipFeed sends nothing else that the folder holds.
func zipFeed(folder string) (io.ReadCloser, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
		return !slices.Contains([]string{"routes.txt", "shapes.txt", "trips.txt", "stops.txt", "stop_times.txt"}, strings.ToLower(entry.Name()))
	})
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s is a folder, but not a GTFS feed: it has no shapes.txt, trips.txt or stops.txt", folder)
	}
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(writeZip(writer, folder, entries)) }()
	return reader, nil
}

func writeZip(to io.Writer, folder string, entries []os.DirEntry) error {
	archive := zip.NewWriter(to)
	for _, entry := range entries {
		if err := addToZip(archive, filepath.Join(folder, entry.Name())); err != nil {
			return err
		}
	}
	return archive.Close()
}

func addToZip(archive *zip.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	member, err := archive.Create(filepath.Base(path))
	if err == nil {
		_, err = io.Copy(member, file)
	}
	return err
}

func (k kind[T]) exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "export", Short: "Print the " + k.noun + "s as GeoJSON, which can be imported again", Args: cobra.NoArgs,
		Example: k.example("export >", k.noun+"s.geojson"),
	}
	return k.connect(command, func(ctx context.Context, s session, _ []string) error {
		return k.collection(s.Client).Export(ctx, s.stdout)
	})
}
