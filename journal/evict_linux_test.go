package journal_test

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
)

// cachedBytes returns how much of some files is in the system's cache.
func cachedBytes(t *testing.T, pattern string) (total int) {
	paths, err := filepath.Glob(pattern)
	must(t, err)
	for _, path := range paths {
		file, err := os.Open(path)
		must(t, err)
		var stat unix.Cachestat_t
		err = unix.Cachestat(uint(file.Fd()), new(unix.CachestatRange), &stat, 0)
		must(t, file.Close())
		if err != nil {
			t.Skipf("the system does not say what is in its cache: %v", err)
		}
		total += int(stat.Cache) * os.Getpagesize()
	}
	return total
}

func TestOnlyTheEndOfTheJournalStaysInTheCache(t *testing.T) {
	const mebibyte = 1 << 20
	options := journal.Options{FS: vfs.OS{}, Dir: t.TempDir(), SegmentBytes: 24 * mebibyte}
	var stat unix.Statfs_t
	must(t, unix.Statfs(options.Dir, &stat))
	if stat.Type != unix.EXT4_SUPER_MAGIC && stat.Type != unix.XFS_SUPER_MAGIC {
		t.Skip("this file system may have no cache to drop")
	}
	j, err := journal.BeginGeneration(options, journal.Position{})
	must(t, err)
	defer j.Close()
	for seq := range uint64(44) {
		ops := append(journal.BeginRecord(nil), make([]byte, mebibyte)...)
		must(t, j.Append(journal.SealRecord(ops, journal.Record{Position: journal.Position{Epoch: 1, Seq: seq + 1}})))
		_, err := j.Sync()
		must(t, err)
	}
	if cached := cachedBytes(t, filepath.Join(options.Dir, "*", "*.log")); cached == 0 || cached > 16*mebibyte {
		t.Errorf("%d bytes of 44 MiB are in the cache", cached)
	}
}
