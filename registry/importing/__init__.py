"""Planning an import of the inventory. Nothing here writes: `services.importing` carries the plan out."""
