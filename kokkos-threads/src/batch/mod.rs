//! What a batch does on the CPU: it gathers consecutive kernels into a *group*, which runs as one
//! task.
//!
//! A group is one of three kinds:
//!
//! - *Fused* kernels have the same indices and share data, and each index depends only on itself.
//!   A thread takes a short piece of the indices through all of them, while its data is in the
//!   cache.
//! - *Tiled* kernels are the same, except that an index also depends on its near neighbours. That
//!   pays only for a large box.
//! - Kernels *side by side* are independent, and each is too small to use all the threads.
//!
//! A queue holds one group at a time. The first work that cannot join it starts it, and may begin
//! the next. For example, with `a` to `d` long vectors:
//!
//! | Launch | What happens |
//! |---|---|
//! | `c[i] = a[i]` | It is held |
//! | `b[i] = 3.0 * c[i]` | It joins |
//! | `d[i] = b[k[i]]` | The first two run fused, and this one is held |
//! | The sum of `d[i]` | It joins, and since the caller waits, the two run fused |
//!
//! Each kernel of a group stays a task of its own, with its own ticket and its own fault. The group
//! only decides which thread runs which of their indices, and when.

mod fused;
mod offer;
mod pause;
mod side_by_side;
mod tiled;

pub(crate) use offer::{Offer, Role, work_of};
pub(crate) use pause::Pause;

use crate::job::Job;
use crate::needs::Needs;
use crate::plan::Plan;
use crate::task::{SharedTask, Task};
use fused::Fused;
use kokkos_core::backend::{BatchCounts, Relation, Touches};
use kokkos_core::observe::{Activity, BatchNumber, Joining};
use offer::Walk;
use side_by_side::SideBySide;
use std::sync::Arc;
use tiled::{Shape, Tiled};

/// The most kernels of a group.
const MAX_MEMBERS: usize = 32;
/// The most blocks of kernels that run side by side. One share can have as many.
const MAX_BLOCKS: usize = 256;

/// The group that a queue holds, which may be empty.
#[derive(Default)]
pub(crate) struct Group {
    members: Vec<SharedTask>,
    /// What each member touches. There may be more, which are kept for their memory.
    touches: Vec<Touches>,
    /// The indices of all the members, as long as a further kernel could be fused with them.
    walk: Option<Walk>,
    /// How far each fused member must stay behind the first. If any must, the group is tiled.
    lags: Vec<usize>,
    /// Whether a further kernel could run beside them.
    has_room_beside: bool,
    /// This is known from the second member on.
    joining: Option<Joining>,
    /// The role of the last member.
    last_role: Role,
    /// The operations of all members together, unless a loop makes that unknowable.
    work: Option<usize>,
    /// What has become of the members of all groups so far.
    pub(crate) counts: BatchCounts,
}

impl Group {
    pub(crate) fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.members.len()
    }

    /// Decides whether the work of `offer` is to be held. If it is, the caller must
    /// [`push`](Self::push) its task next.
    pub(crate) fn accepts(&mut self, offer: &Offer<'_>, threads: usize) -> bool {
        let position = self.members.len();
        if position == MAX_MEMBERS || (position == 0 && !offer.is_worth_holding()) {
            return false;
        }
        if self.touches.len() == position {
            self.touches.push(Touches::default());
        }
        self.touches[position].assign(offer.accesses);

        if position == 0 {
            self.walk = offer.walk_if_it_leads();
            self.has_room_beside = offer.is_small;
            self.joining = None;
            self.lags.clear();
            self.lags.push(0);
            self.work = offer.work;
        } else {
            let Some((joining, lag)) = self.joining_of(offer, threads) else {
                return false;
            };
            self.lags.push(lag);
            if joining == Joining::SideBySide || offer.role != Role::Loop {
                self.walk = None;
            }
            self.has_room_beside = joining == Joining::SideBySide;
            self.joining = Some(joining);
            self.work = self.work.zip(offer.work).map(|(a, b)| a.saturating_add(b));
        }
        self.last_role = offer.role;
        true
    }

    /// How `offer`, whose touches are behind those of the members, can join them, and with what lag.
    fn joining_of(&self, offer: &Offer<'_>, threads: usize) -> Option<(Joining, usize)> {
        let own = &self.touches[self.members.len()];
        let mut relation = Relation::Apart;
        let mut lag = self.greatest_lag();
        for (earlier, earlier_lag) in self.touches.iter().zip(&self.lags) {
            let to_earlier = own.relation(earlier);
            if let Relation::Within(distance) = to_earlier {
                lag = lag.max(distance.saturating_add(*earlier_lag));
            }
            relation = relation.max(to_earlier);
        }

        let blocks: usize = self.members.iter().map(|member| member.plan.blocks).sum();
        if self.has_room_beside
            && offer.is_small
            && relation.is_independent()
            && blocks + offer.plan.blocks <= MAX_BLOCKS
        {
            return Some((Joining::SideBySide, 0));
        }
        let walk = self.walk.as_ref()?;
        let shares_data = relation != Relation::Apart && relation != Relation::Ordered;
        if !shares_data || !offer.can_follow(walk, &self.finest_plan()) {
            return None;
        }
        // Strips share uneven work out badly, and a kernel of unknown cost may have that.
        let can_tile = || {
            let is_even = self.work.is_some() && offer.work.is_some();
            let shape = Shape::of(walk).filter(|shape| shape.suits(lag, threads));
            offer.role == Role::Loop && is_even && shape.is_some()
        };
        (lag == 0 || can_tile()).then_some((Joining::Fused, lag))
    }

    fn greatest_lag(&self) -> usize {
        self.lags.last().copied().unwrap_or(0)
    }

    /// The plan of the member that has the most need of threads, and of small blocks.
    fn finest_plan(&self) -> Plan {
        let plans = self.members.iter().map(|member| member.plan);
        let finest = plans.max_by_key(|plan| (plan.shares, plan.blocks));
        finest.expect("the group has a member")
    }

    /// Adds the task of the work that has just been accepted. Nothing else refers to it.
    pub(crate) fn push(&mut self, task: SharedTask) {
        self.members.push(task);
    }

    /// Empties the group, and gives the task that runs it on up to `threads` threads.
    pub(crate) fn take_task(&mut self, threads: usize) -> Option<SharedTask> {
        if self.members.len() <= 1 {
            return self.members.pop();
        }
        if self.joining == Some(Joining::SideBySide) {
            let blocks = self.members.iter().map(|member| member.plan.blocks).sum();
            let plan = Plan::of_single_blocks(blocks, self.work, threads);
            return Some(self.task_of(Joining::SideBySide, plan, SideBySide));
        }
        self.keep_shared_views_in_cache();
        if self.greatest_lag() > 0 {
            return Some(self.tiled_task(threads));
        }
        let ends_in_reduction = self.last_role != Role::Loop;
        let plan = match self.members.last() {
            // A reduction's blocks are subtrees, and it has room for exactly their results.
            Some(last) if ends_in_reduction => last.plan,
            _ => self.finest_plan(),
        };
        Some(self.task_of(Joining::Fused, plan, |members| Fused {
            members,
            ends_in_reduction,
        }))
    }

    fn tiled_task(&mut self, threads: usize) -> SharedTask {
        for member in &mut self.members {
            job_of(member).walk_in_order();
        }
        let shape = self.walk.as_ref().and_then(Shape::of);
        let shape = shape.expect("only loops over a box that suits it are tiled");
        let strips = shape.strips(self.greatest_lag(), threads);
        let lags = self.lags.clone();
        let plan = Plan::of_single_blocks(strips, None, threads);
        self.task_of(Joining::Fused, plan, |members| {
            Tiled::new(members, lags, shape, strips)
        })
    }

    /// A streaming store would evict what another member has loaded, or is about to.
    fn keep_shared_views_in_cache(&mut self) {
        let touches = &self.touches[..self.members.len()];
        for (position, member) in self.members.iter_mut().enumerate() {
            let job = job_of(member);
            if !job.streams_stores() {
                continue;
            }
            for (_, other) in touches.iter().enumerate().filter(|(k, _)| *k != position) {
                for capture in touches[position].written_captures_in(other) {
                    job.keep_in_cache(capture);
                }
            }
        }
    }

    fn task_of<J: Job + 'static>(
        &mut self,
        joining: Joining,
        plan: Plan,
        new_job: impl FnOnce(Members) -> J,
    ) -> SharedTask {
        match joining {
            Joining::Fused => self.counts.fused += self.members.len() as u64,
            Joining::SideBySide => self.counts.side_by_side += self.members.len() as u64,
        }
        let members = Members(self.members.drain(..).collect());
        let last = members.0.last().expect("the group has members");
        // Finishing the last ticket finishes the earlier ones too.
        let ticket = last.ticket.clone();
        let activities = members.0.iter().filter_map(|member| member.laps.activity());
        let activity = last
            .laps
            .activity()
            .and_then(|_| Activity::of_batch(activities, joining, BatchNumber::next()));
        Arc::new(Task::of_group(ticket, activity, plan, new_job(members)))
    }
}

fn job_of(member: &mut SharedTask) -> &mut dyn Job {
    let member = Arc::get_mut(member).expect("only the group has its members");
    member.job_mut()
}

/// The tasks of a group that has started, in the order of their tickets. None of them gets the
/// queue's turn, which the group's task has for them all.
struct Members(Vec<SharedTask>);

impl Members {
    fn needs(&self) -> Needs {
        let needs = self.0.iter().map(|member| member.needs);
        needs.reduce(Needs::with).unwrap_or_default()
    }

    /// # Safety
    /// As for [`Job::conclude`], of every member.
    unsafe fn conclude(&self) {
        // Faults are recorded here, so they are in the order of the tickets however they happened.
        for member in &self.0 {
            // SAFETY: the caller's promise.
            unsafe { member.conclude() };
        }
    }
}
