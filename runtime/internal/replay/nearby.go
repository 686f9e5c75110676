package replay

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
)

// The search for what was meant goes so many levels up or down, and looks at so many names in each folder.
const (
	nearbyLevels = 3
	nearbyNames  = 16
)

// explainNoFolder returns the error for a path that is not a node's folder, with any nearby that are.
func explainNoFolder(files vfs.FS, dir string, cause error) error {
	meant := foldersBelow(files, dir, nearbyLevels)
	for up, above := 0, filepath.Clean(dir); up < nearbyLevels && len(meant) == 0; up++ {
		above = filepath.Join(above, "..")
		if isFolder(files, above) {
			meant = append(meant, above)
		}
	}
	if len(meant) == 0 {
		return fmt.Errorf("%s is not a node's folder, as given to its --data: %w", dir, cause)
	}
	return fmt.Errorf("%s is not a node's folder, as given to its --data; try %s", dir, strings.Join(meant, " or "))
}

func foldersBelow(files vfs.FS, dir string, levels int) (found []string) {
	names, _ := files.List(dir) // what cannot be listed is not suggested
	for _, name := range names[:min(len(names), nearbyNames)] {
		if below := filepath.Join(dir, name); isFolder(files, below) {
			found = append(found, below)
		} else if levels > 1 {
			found = append(found, foldersBelow(files, below, levels-1)...)
		}
	}
	return found
}

func isFolder(files vfs.FS, dir string) bool {
	_, err := datadir.ReadFolder(files, dir)
	return err == nil
}
