package engine

// Lead does at once the two things that the workflow is bound to ask for: it starts the plan's
// first step, and it finishes the execution when every step has ended well. So hosts are dialled
// and tidied while Temporal is still passing the request on, which then joins that work.
func (e *Execution) Lead() {
	steps := e.root.members()
	if len(steps) > 0 && len(steps[0].Needs) == 0 && !steps[0].holdsSteps() {
		steps[0].Start()
	}
	go func() {
		for _, step := range steps {
			select {
			case <-step.ended:
			case <-e.ctx.Done():
				return
			}
			if !step.recorded.Done() {
				return
			}
		}
		e.finish()
	}()
}
