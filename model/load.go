package model

import "github.com/tandem-platform/tandem/internal/vfs"

// Limits on a model.
const (
	maxFileBytes   = 4 << 20
	maxTotalBytes  = 16 << 20
	maxFiles       = 256
	maxImportDepth = 16
	maxNameBytes   = 128
	maxInlineBytes = 255
	maxFields      = 1024
	maxNesting     = 16

	// maxWordBytes bounds what is kept of a name that is too long, since the
	// work on each of a type's members repeats the type's name.
	maxWordBytes = 1024
)

// Load reads and checks a model file, in YAML or XML, with all that it imports.
// An import is looked for beside the file that names it, then in importRoots.
// Mistakes come as Problems.
func Load(path string, importRoots ...string) (*Schema, error) {
	source, err := vfs.ReadStart(path, maxFileBytes+1)
	if err != nil {
		return nil, err
	}
	return Parse(path, source, importRoots...)
}

// Parse is Load for a file that has already been read.
func Parse(name string, source []byte, importRoots ...string) (*Schema, error) {
	var problems Problems
	files, complete := gather(name, source, importRoots, &problems)
	if !complete {
		// Going on would report every use of what the missing file declares.
		return nil, problems.Err()
	}
	b := &builder{schema: new(Schema), problems: &problems, declared: map[string]declaration{}}
	b.addXML(files) // first, since YAML can import XML but not the reverse
	b.addYAML(files)
	b.schema.Root = files[len(files)-1].root
	check(b.schema, &problems)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return b.schema, nil
}
