package restored

import (
	"fmt"
	"os"
	"path/filepath"
)

// MarkerFile is in a restore's target from before the restore reads any input
// until it has finished. It lists the folders made inside the target, one a line.
const MarkerFile = "unfinished-restore"

// SystemFile is in a target that holds a restored system, one folder for each
// pair. It describes them, for the operator.
const SystemFile = "restored-system.json"

// CheckFolder refuses a folder in which a node would serve an empty state as if
// it were the restored one. A system is restored to folders inside the target,
// so an unfinished restore into the parent counts too.
func CheckFolder(dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	for _, target := range []string{dir, filepath.Dir(dir)} {
		if IsUnfinished(target) {
			return fmt.Errorf(`a restore into %s has not finished; wait for it, or run "tandem restore" again if it has stopped`, target)
		}
	}
	_, err = os.Lstat(filepath.Join(dir, SystemFile))
	if err == nil {
		return fmt.Errorf("%s holds a restored system; give --data one of the folders in it", dir)
	}
	return nil
}

// IsUnfinished reports whether a folder has the marker.
func IsUnfinished(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, MarkerFile))
	return err == nil
}
