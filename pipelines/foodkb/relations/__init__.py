"""The `relations` task: does this sentence say that this food contains this chemical?"""
