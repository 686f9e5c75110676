package reshard_test

import (
	"bytes"
	"io"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/backup"
	"github.com/tandem-platform/tandem/runtime/reshard"
)

// restoreHalfway backs up each folder of a reshard that was cut off, and finishes it in the copy and in the original.
func restoreHalfway(w *world) {
	live := w.start("keeper", 1, 1)
	w.addToBoth(live[0], 1)
	var admins [][]admin.Node
	for _, pair := range live {
		admins = append(admins, []admin.Node{pair[0].Admin, pair[1].Admin})
	}
	for _, step := range []string{copying, shedding} {
		expectError(w.T, w.reshardWith(live.Addresses(), step, atOnce), "reshard it again")
		_, err := backup.WriteSystem(w.ctx, io.Discard, admins)
		expectError(w.T, err, "is under way")

		drill := w.prepare("keeper", 2, 0)
		for index, pair := range live {
			var file bytes.Buffer
			_, err = backup.Write(w.ctx, &file, w.primary(pair).Dir, "")
			must(w.T, err)
			_, err = backup.Restore(w.ctx, &file, "backup", drill[index][0].Dir, "")
			must(w.T, err)
		}
		must(w.T, drill.Start(w.ctx))
		_, err = reshard.Run(w.ctx, drill.Addresses(), reshard.Options{Client: w.options})
		must(w.T, err)
		w.addToBoth(drill[0], 2)
	}
	w.reshard(live)
	w.addToBoth(live[0], 2)
}
