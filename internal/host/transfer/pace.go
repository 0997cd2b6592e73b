package transfer

import (
	"fmt"

	"starter/internal/host/session"
)

// A pacer sends an archive in parts, each when the host asks for it. Data that comes faster than tar
// takes it piles up in sshd, which copies the whole pile for every packet. For 1,000 small files
// that doubles the host's processor time (`make bench JOBS=tree`).
type pacer struct {
	session    *session.Session
	size, part int64
	sent       int64
}

// newPacer makes one part for a distant host, since each costs a round trip.
func newPacer(s *session.Session, size int64) *pacer {
	const smallestPart, mostParts = 256 << 10, 16
	if !s.Near {
		return &pacer{session: s, size: size, part: size}
	}
	return &pacer{session: s, size: size, part: max(smallestPart, size/mostParts+1)}
}

// sizes lists those of the parts, as arguments.
func (p *pacer) sizes() (text string) {
	for left := p.size; left > 0; left -= p.part {
		text += fmt.Sprint(" ", min(left, p.part))
	}
	return text
}

func (p *pacer) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		// The first part waits too: data that came before the host asks could be read as a part of the request.
		if p.sent%p.part == 0 {
			if _, err := succeeded(p.session); err != nil {
				return written, err
			}
		}
		var n int
		n, err = p.session.Write(data[written:][:min(int64(len(data)-written), p.part-p.sent%p.part)])
		written, p.sent = written+n, p.sent+int64(n)
	}
	return written, err
}
