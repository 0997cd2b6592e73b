package engine

import (
	"fmt"
	"sync"

	"starter/internal/base/diag"
	"starter/internal/plan/outline"
)

// maxItemsUnderWay bounds the items that the flat loops of one execution work on at once.
const maxItemsUnderWay = 500

// isFlatLoop reports whether s is a `for_each` whose items hold no steps and have no order. One request
// serves them all, as it serves a step's hosts. With `retry`, each item needs an activity to count its tries.
func (s *Step) isFlatLoop() bool {
	return s.repeats() && !s.Batch.IsSet() && s.Retry == nil && s.Kind != outline.KindGroup && s.Kind != outline.KindSubPlan
}

// runItems does all the items of a flat loop, and ends it.
func (b *Block) runItems() {
	s, e := b.step, b.step.Execution
	if s.opened.await(e.Run.Attached) != nil || s.ended.isRaised() {
		return
	}
	// Each loop has one slot of its own, so that it can go on while others wait for a lock that it is to release.
	own := make(chan struct{}, 1)
	var items sync.WaitGroup
	for _, part := range b.members() {
		slots := own
		select {
		case own <- struct{}{}:
		case e.itemSlots <- struct{}{}:
			slots = e.itemSlots
		}
		if e.Run.Attached.Err() != nil {
			<-slots
			return
		}
		items.Go(func() {
			_, _ = (Handle{part}).Run(e.Run.Attached, false) // Close reads the verdict
			<-slots
			_ = e.Writer.Sync() // which frees the item's shell for the next; Finish reports a failure
		})
	}
	if items.Wait(); e.Run.Attached.Err() == nil {
		b.Close()
	}
}

// failedItem returns the first item of an ended flat loop that failed or asks a question, or else whose failure was tolerated.
func (s *Step) failedItem() (tolerated *Step) {
	if !s.isFlatLoop() || !s.ended.isRaised() {
		return nil
	}
	for _, part := range s.block.members() {
		if part.ended.isRaised() && part.verdict.Status == s.verdict.Status && !part.verdict.Status.Done() {
			return part
		} else if tolerated == nil && (Handle{part}).Tolerated() {
			tolerated = part
		}
	}
	return tolerated
}

// itemProgress is Progress for a flat loop that has been opened.
func (b *Block) itemProgress() string {
	var running []string
	ended := 0
	for _, part := range b.members() {
		if _, _, label := part.Path.Split(); part.ended.isRaised() {
			ended++
		} else if part.requested.isRaised() {
			running = append(running, label)
		}
	}
	return fmt.Sprintf("%d of %d items ended; running %s", ended, len(b.members()), diag.Abridge(running, hostsNamed))
}
