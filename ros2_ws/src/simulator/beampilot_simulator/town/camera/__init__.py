"""Pictures of a town, made with the road camera's sky, light and vehicles."""
