package table

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/tandem-platform/tandem/apps/internal/content"
)

const (
	maxWorkbookBytes = 64 << 20
	maxUnpackedBytes = 512 << 20
	// Large sheets and their strings are streamed from temporary files, and the other parts are held in memory.
	maxHeldBytes = 128 << 20
	// Such parts as the styles are decoded whole, at up to fifty times their size.
	maxPartBytes = 4 << 20
	maxRowBytes  = 1 << 20
	maxCells     = 30_000_000 // since one value in the last column makes a row of 16,384
	maxDepth     = 32
)

// checkParts goes by the sizes that the zip states, to which its reader holds each part.
func (b *workbook) checkParts(name string, archive *zip.Reader, limit int64) error {
	var all, held uint64
	var sheets []*zip.File
	for _, file := range archive.File {
		part := strings.ToLower(strings.ReplaceAll(file.Name, `\`, "/"))
		size := min(file.UncompressedSize64, maxUnpackedBytes+1)
		all += size
		isSheet := strings.HasPrefix(part, "xl/worksheets/sheet") || part == "xl/sharedstrings.xml"
		if isSheet {
			sheets = append(sheets, file)
		} else if size > maxPartBytes && !isNeverDecoded(part) {
			return content.TooLarge(fmt.Sprintf("%s: unpacked, its part %.100q", name, file.Name), maxPartBytes)
		}
		if !isSheet || size <= maxPartBytes {
			held += size
		}
	}
	if all > uint64(limit) {
		return content.TooLarge(name+", unpacked,", limit)
	} else if held > maxHeldBytes {
		return content.TooLarge(name+": unpacked, what is not a large sheet", maxHeldBytes)
	}
	for _, file := range sheets {
		if err := b.checkSheet(file); err != nil {
			return fmt.Errorf("%s: its part %.100q cannot be read: %w", name, file.Name, err)
		}
	}
	return nil
}

func isNeverDecoded(part string) bool {
	folder := path.Dir(part)
	return folder == "xl/media" || folder == "xl/pivotcache" || folder == "xl/embeddings"
}

// checkSheet reads a sheet through, and notes its merged cells. The library would take a fault in its XML for its end, and hold a row of any size.
func (b *workbook) checkSheet(file *zip.File) error {
	sheet, err := file.Open()
	if err != nil {
		return err
	}
	defer sheet.Close()
	budget := &io.LimitedReader{R: sheet, N: maxRowBytes}
	decoder := xml.NewDecoder(budget)
	for depth, inRow := 0, 0; ; {
		token, err := decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			if inRow == 0 && (token.Name.Local == "row" || token.Name.Local == "si") {
				inRow = depth
			} else if m, reachesDown := mergeOf(token); reachesDown && token.Name.Local == "mergeCell" {
				b.merges[fileName(file.Name)] = append(b.merges[fileName(file.Name)], m)
				b.mergeCount++
			}
		case xml.EndElement:
			if inRow == 0 || inRow == depth {
				budget.N, inRow = maxRowBytes, 0
			}
			depth--
		}
		switch {
		case budget.N == 0:
			return content.TooLarge("a row", maxRowBytes)
		case b.mergeCount > maxMerges:
			return fmt.Errorf("the workbook is over the limit of %d merged cells", maxMerges)
		case depth > maxDepth:
			return fmt.Errorf("elements are nested more than %d deep", maxDepth)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}
