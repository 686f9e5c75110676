package table_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/tandem-platform/tandem/apps/internal/table"
	"github.com/tandem-platform/tandem/internal/testkit"
)

// workbook has notes, and then a sheet whose cells each have a format that hides something.
func workbook(t *testing.T, from1904 bool) string {
	book := excelize.NewFile()
	defer book.Close()
	testkit.Must(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
	testkit.Must(t, book.SetCellValue("Sheet1", "A1", "Notes"))
	_, err := book.NewSheet("Fixes")
	testkit.Must(t, err)
	testkit.Must(t, book.SetSheetRow("Fixes", "A1", &[]string{"Our fleet"}))
	testkit.Must(t, book.SetSheetRow("Fixes", "A3", &[]string{"id", "a", "b", "c", "d", "e", "f", "g", "blank"}))
	at := time.Date(2024, 3, 14, 8, 5, 7, 0, time.UTC)
	testkit.Must(t, book.SetSheetRow("Fixes", "A4", &[]any{350000000000011, 48.123456, at, at.Add(250 * time.Millisecond), 0.25, 7, 1234.5, "a,\n\"b\""}))
	for i, format := range []string{"0.00E+00", `0.00" d"`, "m/d/yy", "hh:mm", "h:mm AM/PM", "000", "[$USD] #,##0", "@"} {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
		testkit.Must(t, err)
		cell := fmt.Sprintf("%c4", 'A'+i)
		testkit.Must(t, book.SetCellStyle("Fixes", cell, cell, style))
	}
	var out strings.Builder
	testkit.Must(t, book.Write(&out))
	return out.String()
}

func readSheet(file, sheet string) (string, error) {
	rows, err := table.NewReader("f", strings.NewReader(file), sheet, func(row []string) ([]string, error) {
		if row[0] != "id" {
			return nil, &table.Lack{Count: 1, Message: "no id"}
		}
		return slices.Clone(row), nil
	})
	if err != nil {
		return "", err
	}
	defer rows.Close()
	text := fmt.Sprint(rows.Sheet, rows.Unread)
	for {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return text, nil
		} else if err != nil {
			return "", err
		}
		text += fmt.Sprintf(" %d: %s", rows.Line(), strings.Join(row, "|"))
	}
}

func TestAWorkbookGivesItsValuesAndNotWhatItShows(t *testing.T) {
	const want = `Fixes[Sheet1] 4: 350000000000011|48.123456|2024-03-14 08:05:07|2024-03-14 08:05:07.25|06:00:00|007|1234.5|a, "b"|`
	for _, from1904 := range []bool{false, true} {
		if got, err := readSheet(workbook(t, from1904), ""); got != want {
			t.Errorf("got  %s, error %v\nwant %s", got, err, want)
		}
	}
	_, err := readSheet(workbook(t, false), "sheet1")
	testkit.ExpectError(t, err, "f:1: no id")
	_, err = readSheet(workbook(t, false), "Other")
	testkit.ExpectError(t, err, `f has no sheet "Other"; it has ["Sheet1" "Fixes"]`)
}

func TestACellThatIsMergedDownwardsIsInEachOfItsRows(t *testing.T) {
	book := excelize.NewFile()
	defer book.Close()
	_, err := book.NewSheet("Fixes")
	testkit.Must(t, err)
	for i, row := range [][]string{{"id", "n", "route"}, {"a", "1", "x"}, {"", "2"}, {"", "3"}, {"b", "4"}, {}, {"", "5"}} {
		testkit.Must(t, book.SetSheetRow("Fixes", fmt.Sprint("A", i+1), &row))
	}
	var out strings.Builder
	testkit.Must(t, errors.Join(book.MergeCell("Fixes", "A5", "A6"), book.MergeCell("Fixes", "A2", "A4"), book.MergeCell("Fixes", "C2", "C3"), book.Write(&out)))
	const want = "Fixes[Sheet1] 2: a|1|x 3: a|2|x 4: a|3| 5: b|4| 7: |5|"
	if got, err := readSheet(out.String(), ""); got != want {
		t.Errorf("got  %s, error %v\nwant %s", got, err, want)
	}
}

// withPart returns a workbook with other content in one of its parts.
func withPart(t *testing.T, file, name, content string) string {
	archive, err := zip.NewReader(strings.NewReader(file), int64(len(file)))
	testkit.Must(t, err)
	var out strings.Builder
	changed := zip.NewWriter(&out)
	for _, part := range archive.File {
		if part.Name != name {
			testkit.Must(t, changed.Copy(part))
		}
	}
	part, err := changed.Create(name)
	testkit.Must(t, err)
	_, err = io.WriteString(part, content)
	testkit.Must(t, errors.Join(err, changed.Close()))
	return out.String()
}

const sheetPart = "xl/worksheets/sheet2.xml"

func TestAHostileOrDamagedWorkbookIsRefusedInLittleMemory(t *testing.T) {
	const start = `<worksheet><sheetData><row><c t="str"><v>id</v></c></row>`
	for _, c := range []struct{ part, content, want string }{
		{sheetPart, strings.Repeat(" ", 17<<20), "f, unpacked, is over the limit of 16 MiB"},
		{"xl/styles.xml", strings.Repeat("<xf/>", 1<<20), `its part "xl/styles.xml" is over the limit of 4 MiB`},
		{sheetPart, start + "<row>" + strings.Repeat("<c><v>1</v></c>", 1<<19), "a row is over the limit of 1 MiB"},
		{"xl/sharedStrings.xml", "<sst><si>" + strings.Repeat("<r/>", 1<<20), "a row is over the limit of 1 MiB"},
		{sheetPart, start + strings.Repeat("<a>", 100), "nested more than 32 deep"},
		{sheetPart, start + `<row><c t="str"><v>a & b</v></c></row></sheetData></worksheet>`, "cannot be read: XML syntax error"},
		{sheetPart, start, "unexpected EOF"},
	} {
		file := withPart(t, workbook(t, false), c.part, c.content)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readSheet(file, "")
		runtime.ReadMemStats(&after)
		testkit.ExpectError(t, err, c.want)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 64<<20 {
			t.Errorf("%s: %d MiB were allocated", c.want, allocated>>20)
		}
	}
}
