package outbox

import (
	"cmp"
	"slices"
)

// These count full chunks.
const (
	readAheadChunks = 8
	loadChunks      = 32 // read by one job
	cacheChunks     = 2 * loadChunks
)

// cache reads spilled chunks back into memory for their readers.
//
// It has one job under way at a time, and a job evicts only what earlier jobs have loaded.
// So a step passes between a chunk's arrival and its eviction, and every reader gets on, however many there are.
type cache struct {
	spill      *spill
	chunkBytes int

	wanted  []*chunk // oldest first
	loading bool
	loaded  []*chunk // oldest first
}

// want asks for the first of some chunks, and for a few that follow it.
func (c *cache) want(chunks []*chunk) {
	bytes := 0
	for _, next := range chunks[:min(len(chunks), readAheadChunks)] {
		if next.packed == nil && !next.wanted && bytes < readAheadChunks*c.chunkBytes {
			next.wanted = true
			c.wanted = append(c.wanted, next)
		}
		bytes += next.size
	}
	c.load()
}

func (c *cache) load() {
	if c.loading || c.spill.err != nil {
		return
	}
	chunks, bytes := c.takeWanted()
	if len(chunks) == 0 {
		return
	}
	c.loading = true
	contents := make([][]byte, len(chunks))
	c.spill.disk.do(job{
		work: func() (err error) {
			for i := 0; i < len(chunks) && err == nil; i++ {
				contents[i], err = chunks[i].spilled.read() // a spilled chunk's extent never changes
			}
			return err
		},
		done: func(err error) {
			c.loading = false
			c.spill.err = cmp.Or(c.spill.err, err)
			c.evictDownTo(cacheChunks*c.chunkBytes - bytes)
			c.install(chunks, contents)
			c.load()
		},
	})
}

// takeWanted returns the chunks for one job, and their size.
func (c *cache) takeWanted() (chunks []*chunk, bytes int) {
	for len(c.wanted) > 0 && bytes < loadChunks*c.chunkBytes {
		next := c.wanted[0]
		c.wanted = c.wanted[1:]
		if next.wanted { // unless it has been dropped since
			chunks = append(chunks, next)
			bytes += next.size
		}
	}
	return chunks, bytes
}

func (c *cache) install(chunks []*chunk, contents [][]byte) {
	for i, next := range chunks {
		if next.wanted {
			next.wanted = false
			next.packed = contents[i]
			c.loaded = append(c.loaded, next)
		}
	}
}

func (c *cache) evictDownTo(limit int) {
	bytes := 0
	for _, held := range c.loaded {
		bytes += len(held.packed)
	}
	evicted := 0
	for _, held := range c.loaded {
		if bytes <= limit && held.packed != nil {
			break
		}
		bytes -= len(held.packed)
		held.packed = nil
		evicted++
	}
	c.loaded = slices.Delete(c.loaded, 0, evicted)
}
