//! Typed positions of jobs and machines.

macro_rules! position {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub struct $name(u32);

        impl $name {
            /// The id at this position. One past `u32::MAX` becomes an id that no problem has.
            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(if index > u32::MAX as usize { u32::MAX } else { index as u32 })
            }

            /// The position, counted from 0.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

position! {
    /// A job, by the order in which it was added to its problem.
    JobId
}

position! {
    /// A machine, by its position in its problem.
    MachineId
}

position! {
    /// A kind of resource, such as cores or licences. You choose its number, counting from 0.
    ResourceId
}

position! {
    /// A property that a machine may have and a job may require. You choose its number.
    TagId
}

position! {
    /// Jobs that need the same [set-up](crate::Setups). You choose its number.
    FamilyId
}

position! {
    /// An amount that jobs use up, such as money. You choose its number, counting from 0.
    BudgetId
}

position! {
    /// A mode, by its position among those of its job. The default is the first.
    #[derive(Default)]
    ModeId
}

impl ModeId {
    #[cfg(feature = "serde")]
    pub(crate) fn is_first(&self) -> bool {
        self.0 == 0
    }
}
