package kind

// A kind compares a host with its task in one place, Task.Do, which `run`, `run --diff` and `check` all call:
//
//	kind.Task{Compares: true, Do: func(a *kind.Attempt) (kind.Report, error) {
//		changes := … // how the host differs from the task
//		if !a.Check {
//			… // make those changes
//		}
//		return kind.Compared(changes...), nil
//	}}
//
// A script that compares and changes in one go is told of a.Check instead, and prints the same list either way.
// Attempt.Run and Host.Exec work in a check as they do in a run, so it is up to Do to change nothing.
// A check never calls a task that does not say Compares, and lists it as "cannot tell".
//
// What an earlier step would have made may be missing in a check: a folder, a user, a package's
// configuration file. The host then differs from the task, so report a change and not an error. Where
// Do fails all the same, and an earlier step would change something, the engine makes it "cannot tell".

// Change is one way in which a host differs from a task. The engine masks its text, makes the diff, and
// withholds one that could show a secret. So a kind passes contents as they are, and never prints them.
type Change struct {
	// Subject is a path, or words such as "user deploy".
	Subject string
	// Summary is a few words that hold both before and after the change is made: "create", "delete",
	// "mode 0644 -> 0600", "add to group www-data". It must not quote a file's content.
	Summary string
	// Content, if set, is shown as a unified diff. It is ignored unless Attempt.Diff is set.
	Content *Content
}

// MaxDiffSize is the size of the largest file that gets a diff. No more than this need be read of one.
const MaxDiffSize = 256 << 10

// Content is the whole of a file, before and after a change. It is empty where there is no file.
type Content struct {
	Before, After []byte
	// Edited says that After is Before with Line set or removed. Its other lines are then the host's and not the plan's.
	Edited bool
	Line   string
	// Private says that, before or after, the file's mode keeps other users from reading it. It gets no diff.
	Private bool
	// Unread, if set, says why Before and After are not given, as in "the file is too large".
	Unread string
}

// Compared is the report of a task that has found these changes. With none, the host is the same as the task.
func Compared(changes ...Change) Report {
	return Report{OK: true, Changed: len(changes) > 0, Changes: changes}
}

// CannotTell is the report of a check that cannot compare the host with the task. That is not drift.
func CannotTell(why string) Report { return Report{OK: true, CannotTell: why} }
