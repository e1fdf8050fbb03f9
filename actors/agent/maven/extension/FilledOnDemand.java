package drover.maven;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import org.eclipse.aether.RepositorySystemSession;
import org.eclipse.aether.artifact.Artifact;
import org.eclipse.aether.metadata.Metadata;
import org.eclipse.aether.repository.LocalArtifactRegistration;
import org.eclipse.aether.repository.LocalArtifactRequest;
import org.eclipse.aether.repository.LocalArtifactResult;
import org.eclipse.aether.repository.LocalMetadataRegistration;
import org.eclipse.aether.repository.LocalMetadataRequest;
import org.eclipse.aether.repository.LocalMetadataResult;
import org.eclipse.aether.repository.LocalRepository;
import org.eclipse.aether.repository.LocalRepositoryManager;
import org.eclipse.aether.repository.RemoteRepository;

/**
 * The build's local repository, in which a release appears as Maven looks for it. Snapshots,
 * metadata and every failure are left to Maven's own downloads, which have the rules and the
 * messages for them.
 */
final class FilledOnDemand implements LocalRepositoryManager {
  private final LocalRepositoryManager local;

  FilledOnDemand(LocalRepositoryManager local) {
    this.local = local;
  }

  @Override
  public LocalArtifactResult find(RepositorySystemSession session, LocalArtifactRequest request) {
    LocalArtifactResult result = local.find(session, request);
    Artifact artifact = request.getArtifact();
    if (result.getFile() != null || artifact.isSnapshot()) {
      return result;
    }
    RemoteRepository first = firstWithReleases(request);
    if (first == null || !first.getId().equals(Endpoint.ID)) {
      return result;
    }
    String place = local.getPathForRemoteArtifact(artifact, first, request.getContext());
    try {
      Endpoint.download(pathOf(artifact), new File(getRepository().getBasedir(), place));
    } catch (IOException | URISyntaxException leftToMaven) {
      return result;
    }
    return local.find(session, request);
  }

  private static RemoteRepository firstWithReleases(LocalArtifactRequest request) {
    for (RemoteRepository repository : request.getRepositories()) {
      if (repository.getPolicy(false).isEnabled()) {
        return repository;
      }
    }
    return null;
  }

  private static String pathOf(Artifact artifact) {
    String name = artifact.getArtifactId();
    String version = artifact.getVersion();
    String classifier = artifact.getClassifier().isEmpty() ? "" : "-" + artifact.getClassifier();
    String file = name + "-" + version + classifier + "." + artifact.getExtension();
    return String.join("/", artifact.getGroupId().replace('.', '/'), name, version, file);
  }

  @Override
  public LocalMetadataResult find(RepositorySystemSession session, LocalMetadataRequest request) {
    return local.find(session, request);
  }

  @Override
  public void add(RepositorySystemSession session, LocalArtifactRegistration request) {
    local.add(session, request);
  }

  @Override
  public void add(RepositorySystemSession session, LocalMetadataRegistration request) {
    local.add(session, request);
  }

  @Override
  public LocalRepository getRepository() {
    return local.getRepository();
  }

  @Override
  public String getPathForLocalArtifact(Artifact artifact) {
    return local.getPathForLocalArtifact(artifact);
  }

  @Override
  public String getPathForRemoteArtifact(Artifact artifact, RemoteRepository from, String context) {
    return local.getPathForRemoteArtifact(artifact, from, context);
  }

  @Override
  public String getPathForLocalMetadata(Metadata metadata) {
    return local.getPathForLocalMetadata(metadata);
  }

  @Override
  public String getPathForRemoteMetadata(Metadata metadata, RemoteRepository from, String context) {
    return local.getPathForRemoteMetadata(metadata, from, context);
  }
}
