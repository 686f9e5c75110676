package table

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

var (
	literals    = regexp.MustCompile(`"[^"]*"|\\.|\[[^\]hms]*\]|\[[^\]]{3,}\]`)
	dateFormat  = regexp.MustCompile(`(?i)[dyhs]|mm`)
	zeroPadding = regexp.MustCompile(`^00+$`)
)

const (
	noFormat = -1
	timeMark = "\u2063" // an invisible separator, which tells a time from text
)

// showInFull replaces the workbook's formats, which hide seconds and decimals, with one that marks a time and none for other numbers.
func showInFull(book *excelize.File) {
	styles := book.Styles
	if styles == nil || styles.CellXfs == nil {
		return
	}
	if _, err := book.NewStyle(&excelize.Style{CustomNumFmt: new(`"` + timeMark + `"0.0000000000`)}); err != nil || styles.NumFmts == nil {
		return
	}
	codes := map[int]string{}
	marked := noFormat
	for _, format := range styles.NumFmts.NumFmt {
		codes[format.NumFmtID] = format.FormatCode
		if strings.Contains(format.FormatCode, timeMark) {
			marked = format.NumFmtID
		}
	}
	for i := range styles.CellXfs.Xf {
		id := styles.CellXfs.Xf[i].NumFmtID
		switch {
		case id == nil, zeroPadding.MatchString(codes[*id]): // an id such as 007
		case isBuiltInDate(*id), dateFormat.MatchString(literals.ReplaceAllString(codes[*id], "")):
			*id = marked
		default:
			*id = noFormat
		}
	}
}

func isBuiltInDate(id int) bool {
	return id >= 14 && id <= 22 || id >= 27 && id <= 36 || id >= 45 && id <= 47 || id >= 50 && id <= 58
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ")

// epochOf returns the day from which a workbook counts its times.
func epochOf(book *excelize.File) time.Time {
	if props, err := book.GetWorkbookProps(); err == nil && props.Date1904 != nil && *props.Date1904 {
		return time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
}

// plainCell writes a time in ISO 8601, to the millisecond, which the library would drop. A time of day, or a duration, has no date.
func plainCell(cell string, epoch time.Time) string {
	const longestDuration, latest = 60, 100_000 // in days
	number, isTime := strings.CutPrefix(cell, timeMark)
	if !isTime {
		return lineBreaks.Replace(cell)
	}
	days, err := strconv.ParseFloat(number, 64)
	if err != nil || !(days >= 0 && days < latest) {
		return number
	}
	span := time.Duration(days * 24 * float64(time.Hour)).Round(time.Millisecond)
	if days < longestDuration {
		return fmt.Sprintf("%02d%s", span/time.Hour, epoch.Add(span).Format(":04:05.999"))
	}
	return epoch.Add(span).Format("2006-01-02 15:04:05.999")
}
