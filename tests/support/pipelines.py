def furnish(cast, version):
    pass
