package host

import (
	"bytes"
	"context"
)

// A Comparison asks an upload how the host differs from the source.
type Comparison struct {
	// Only has the upload change nothing, not even the folders that lead to the destination. Its
	// result still says whether anything differs.
	Only bool
	// MaxContent is the size up to which the contents of files are wanted. With 0, none is read.
	MaxContent int64
	// Found, if set, gets the differences. A small new file may be in place by then.
	Found func([]FileChange)
}

// MostContents is how many files' contents one comparison reads.
const MostContents = 100

// A FileChange is a file, folder or link that an upload creates, alters or deletes.
type FileChange struct {
	Path string
	// Old and New have Mode 0 where there is nothing. New has the mode that the host ends up with, and
	// its Name is that in the source.
	Old, New Entry
	// NewContent is set if a file is written, or a link gets a target. NewOwner is set if one that exists changes hands.
	NewContent, NewOwner bool
	// Before and After are the contents of a file that is written, unless Unread says why they are not given.
	Before, After []byte
	Unread        string
}

// WritesFile reports whether the change has contents to show.
func (c FileChange) WritesFile() bool { return c.NewContent && c.New.IsFile() }

// Report adds contents to the changes, as far as they are wanted, and gives them to Found. readOld
// reads a file of the host. The changes must be in the source's order.
func (c Comparison) Report(ctx context.Context, source *Tree, changes []FileChange, readOld func(FileChange) ([]byte, bool)) error {
	var files []Entry
	var read []*FileChange
	for i := range changes {
		switch change, readable := &changes[i], true; {
		case c.MaxContent == 0 || !change.WritesFile():
		case max(change.Old.Size, change.New.Size) > c.MaxContent:
			change.Unread = "the file is too large"
		case len(read) == MostContents:
			change.Unread = "the step has too many changes"
		default:
			if change.Old.IsFile() {
				change.Before, readable = readOld(*change)
			}
			if !readable {
				change.Unread = "the file cannot be read"
			}
			files, read = append(files, change.New), append(read, change)
		}
	}
	if len(files) > 0 {
		if err := source.Read(ctx, files, func(next FileWriter) error { return readAfters(next, read) }); err != nil {
			return err
		}
	}
	if c.Found != nil {
		c.Found(changes)
	}
	return nil
}

func readAfters(next FileWriter, changes []*FileChange) error {
	for _, change := range changes {
		var content bytes.Buffer
		if err := next(&content, change.New); err != nil {
			return err
		}
		change.After = content.Bytes()
	}
	return nil
}
