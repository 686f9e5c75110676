package model

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/model/internal/xmltree"
)

// IsModelFile reports whether path is a model, as opposed to some other YAML or XML file. It is true
// for a model that has mistakes too, so that [Load] can then report them.
func IsModelFile(path string) bool {
	if !slices.Contains([]string{".yaml", ".yml", ".xml"}, extension(path)) || !isRegular(path) {
		return false
	}
	source, err := vfs.ReadStart(path, maxFileBytes)
	switch {
	case err != nil:
		return false
	case isXML(path, source):
		root := xmltree.Root(source)
		return root != nil && isXMLModel(root)
	}
	return looksLikeYAMLModel(source)
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func isXML(path string, source []byte) bool {
	return extension(path) == ".xml" || bytes.HasPrefix(bytes.TrimSpace(withoutBOM(source)), []byte("<"))
}

// topLevelKey finds the keys of a block mapping that is not indented, and the
// first key of a flow mapping. Unlike a parser, it works on broken YAML.
var topLevelKey = regexp.MustCompile(`(?m)^(?:\{\s*)?["']?([\w-]+)["']?[ \t]*:`)

// looksLikeYAMLModel asks for more than a "model" key, since other programs'
// settings often have one.
func looksLikeYAMLModel(source []byte) bool {
	var named, hasSection, hasForeignKey bool
	for _, match := range topLevelKey.FindAllSubmatch(withoutBOM(source), -1) {
		switch key := string(match[1]); {
		case key == "model":
			named = true
		case !slices.Contains(topLevelKeys, key):
			hasForeignKey = true
		case key != "doc":
			hasSection = true
		}
	}
	return named && (hasSection || !hasForeignKey)
}

// withoutBOM converts text that starts with a byte order mark to plain UTF-8.
func withoutBOM(source []byte) []byte {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil {
		return source
	}
	return text
}
