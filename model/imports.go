package model

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/internal/vfs"
)

// file is one of the files that make up a model.
type file struct {
	path    string
	yaml    *yamlModel // either this
	xml     *xmlModel  // or this
	imports []*file
	root    string // the entity that is this file's state, once known
}

// importRef is a file's request for another.
type importRef struct {
	path string
	pos  Pos
}

// gatherer reads a file and all that it imports, each once.
type gatherer struct {
	roots    []string
	problems *Problems

	byIdentity map[string]*file
	open       []*file // the chain of imports that led to the file being read
	done       []*file
	missing    map[string]bool
	totalBytes int
	incomplete bool
}

// gather returns a model's files, each after its imports, so the first one read
// comes last. It reports whether every one could be found and parsed.
func gather(path string, source []byte, roots []string, problems *Problems) (files []*file, complete bool) {
	g := gatherer{roots: roots, problems: problems, byIdentity: map[string]*file{}, missing: map[string]bool{}}
	g.add(path, source)
	return g.done, !g.incomplete
}

func (g *gatherer) fail(pos Pos, format string, args ...any) {
	g.problems.Add(pos, format, args...)
	g.incomplete = true
}

func (g *gatherer) add(path string, source []byte) *file {
	f := &file{path: path}
	g.byIdentity[identity(path)] = f
	g.totalBytes += len(source)

	g.open = append(g.open, f)
	for _, ref := range g.parse(f, source) {
		imported := g.follow(f, ref)
		switch {
		case imported == nil || slices.Contains(f.imports, imported):
		case f.xml != nil && imported.yaml != nil:
			g.fail(ref.pos, "an XML model cannot import %s, which is YAML; import both from a YAML model", ref.path)
		default:
			f.imports = append(f.imports, imported)
		}
	}
	g.open = g.open[:len(g.open)-1]
	g.done = append(g.done, f)
	return f
}

// parse reads a file's syntax, and returns what it imports.
func (g *gatherer) parse(f *file, source []byte) []importRef {
	if len(source) > maxFileBytes {
		g.fail(Pos{File: f.path}, "the file is over the limit of %d MiB; split it, and import the parts", maxFileBytes>>20)
		return nil
	}
	if isXML(f.path, source) {
		f.xml = parseXML(f.path, source, g.problems)
		if f.xml != nil {
			return f.xml.importRefs
		}
	} else {
		f.yaml = parseYAML(f.path, source, g.problems)
		if f.yaml != nil {
			return f.yaml.imports()
		}
	}
	g.incomplete = true
	return nil
}

// follow returns the file that ref names, or nil after reporting why not.
func (g *gatherer) follow(from *file, ref importRef) *file {
	path, found := g.find(from, ref)
	if !found {
		return nil
	}
	if known := g.byIdentity[identity(path)]; known != nil {
		// X Platform's models may import each other.
		if start := slices.Index(g.open, known); start >= 0 && from.xml == nil {
			g.fail(ref.pos, "imports form a cycle, %s; move what they share to a file of its own", describeCycle(g.open[start:]))
			return nil
		}
		return known
	}
	switch {
	case len(g.open) > maxImportDepth:
		g.fail(ref.pos, "imports are nested more than %d deep; import %s from a file nearer the top", maxImportDepth, ref.path)
	case len(g.byIdentity) == maxFiles:
		g.fail(ref.pos, "importing %s takes the model over the limit of %d files; merge some", ref.path, maxFiles)
	default:
		return g.read(path, ref)
	}
	return nil
}

func (g *gatherer) read(path string, ref importRef) *file {
	source, err := vfs.ReadStart(path, maxFileBytes+1)
	switch {
	case err != nil:
		g.fail(ref.pos, "cannot import %s: %v", ref.path, err)
	case g.totalBytes+len(source) > maxTotalBytes:
		g.fail(ref.pos, "importing %s takes the model over the limit of %d MiB in all; import less", ref.path, maxTotalBytes>>20)
	default:
		return g.add(path, source)
	}
	return nil
}

func (g *gatherer) find(from *file, ref importRef) (path string, found bool) {
	name := filepath.FromSlash(strings.ReplaceAll(ref.path, `\`, "/"))
	dirs := slices.Concat([]string{filepath.Dir(from.path)}, g.roots)
	if from.xml != nil {
		if root := from.xml.impliedRoot(); root != "" && !slices.Contains(dirs, root) {
			dirs = append(dirs, root)
		}
	}
	if filepath.IsAbs(name) && isRegular(name) {
		return name, true
	}
	for _, dir := range dirs {
		if path := filepath.Join(dir, name); isRegular(path) {
			return path, true
		}
	}
	if !g.missing[name] {
		g.missing[name] = true
		g.fail(ref.pos, "cannot find the import %.200q in %s; give the folder that its path starts from with --import-root",
			ref.path, strings.Join(dirs, " or "))
	}
	return "", false
}

// isRegular keeps out folders, and pipes and devices, which could block a read.
func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// identity is the same for every path to one file.
func identity(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path
}

func describeCycle(cycle []*file) string {
	var chain strings.Builder
	for _, f := range cycle {
		chain.WriteString(f.path + " → ")
	}
	return chain.String() + cycle[0].path
}
